"""The library's layers against PyTorch's, on the samples of its module_db. docs/testing.md describes it."""
