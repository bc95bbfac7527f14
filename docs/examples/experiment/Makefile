# Every model in two schemes, ending in one table. Try `make -j`.
#
# Override any of these, as in `make -j DATA=~/corpus MODELS="crf svm"`.
NER     = ner
DATA    = ../../../data/en
TRAIN   = $(DATA)/train.conll
DEV     = $(DATA)/dev.conll
TEST    = $(DATA)/test.conll
MODELS  = crf hmm maxent nb knn svm tree rules
SCHEMES = bio bioes
OUT     = build

RUNS := $(foreach model,$(MODELS),$(SCHEMES:%=$(model).%))

# A file that changes when the value $2 does, so that Make notices a changed variable.
remember = $(shell mkdir -p $(OUT); f=$(OUT)/.$1; echo '$2' | cmp -s - $$f || echo '$2' > $$f; echo $$f)

.DELETE_ON_ERROR:
.SECONDEXPANSION:

# The first run is the baseline that the others are tested against.
$(OUT)/results.md: $(RUNS:%=$(OUT)/%.conll) $(call remember,runs,$(RUNS))
	$(NER) eval $(TEST) $(filter %.conll,$^) -o $@
	@cat $@

$(RUNS:%=$(OUT)/%.conll): $(OUT)/%.conll: $(OUT)/%.ner $(TEST) $(call remember,test,$(TEST))
	$(NER) tag -m $< $(TEST) --jobs 1 -o $@

# The stem is MODEL.SCHEME. Make runs the jobs side by side, so each takes one core.
$(RUNS:%=$(OUT)/%.ner): $(OUT)/%.ner: $(OUT)/$$(basename $$*).yaml $(TRAIN) $(DEV) \
		$(call remember,train,$(TRAIN) $(DEV))
	$(NER) train $(TRAIN) --dev $(DEV) -c $< --set scheme=$(subst .,,$(suffix $*)) --jobs 1 -q -o $@

# Each config starts as a copy of its preset. Edit one, and only its runs are made again.
$(OUT)/%.yaml:
	$(NER) config $* > $@
