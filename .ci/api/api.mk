# make api: after a change to the declarations, extends the record of the public API and rewrites the reference.
# make lint-api fails until that is done, and on any removal or change.

.PHONY: api lint-api

api: tensor.h
	python3 .ci/api/record.py $< .ci/api/record.txt --extend
	python3 .ci/api/reference.py $< > docs/reference.md

lint: lint-api
lint-api: $(LINT)/tensor.h
	@python3 .ci/api/record.py $< .ci/api/record.txt
	@python3 .ci/api/reference.py $< | cmp -s - docs/reference.md || \
		{ echo "docs/reference.md is stale: run make api, and commit it"; exit 1; }
	@sh .ci/api/breaks.sh $< .ci/api/record.txt
