PYTHON ?= python3
BIN := .venv/bin
NER := $(BIN)/ner
KERNELS := $(wildcard ner_cli/kernels/*.py ner_cli/kernels/*.pxd) setup.py

.PHONY: install demo test lint fuzz clean
.DELETE_ON_ERROR:

install: .venv/compiled

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@ .venv/compiled

# An extra of pyproject.toml, such as .venv/with-dev.
.venv/with-%: .venv/installed
	$(BIN)/python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb')) \
		['project']['optional-dependencies']['$*'], sep='\n')" > $@.txt
	$(BIN)/pip install --quiet --requirement $@.txt
	touch $@

.venv/compiled: $(KERNELS) | .venv/installed
	if [ -n "$$(find $(KERNELS) -newer $@)" ]; then \
		$(MAKE) .venv/with-dev && $(BIN)/python setup.py --quiet build_ext --inplace; fi
	touch $@

demo: install
	mkdir -p build/demo
	$(NER) train data/en/train.conll --dev data/en/dev.conll -o build/demo/en.ner
	$(NER) tag -m build/demo/en.ner data/en/test.conll | $(NER) eval

test: install .venv/with-dev
	$(BIN)/pytest -q

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

fuzz: install .venv/with-dev
	bash tests/fuzz/run.sh

clean:
	rm -rf .venv build dist *.egg-info
	find ner_cli -name '*.so' -delete
