"""Losses, and the distances that some are made of."""

from binding import derive

derive("F.mse_loss F.l1_loss F.smooth_l1_loss F.huber_loss F.nll_loss F.cross_entropy", reduction="mean")
derive("F.binary_cross_entropy F.binary_cross_entropy_with_logits", reduction="mean")
derive("F.kl_div F.poisson_nll_loss F.gaussian_nll_loss", reduction="mean")
derive("F.soft_margin_loss F.multilabel_soft_margin_loss F.multi_margin_loss", reduction="mean")
derive("F.hinge_embedding_loss F.margin_ranking_loss", reduction="mean")
derive("F.cosine_embedding_loss F.triplet_margin_loss", reduction="mean")
derive("F.cosine_similarity", dim=1, eps=1e-8)
derive("F.pairwise_distance", p=2.0, eps=1e-6, keepdim=False)
