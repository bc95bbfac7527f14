# The coin game. At each turn one of three coins is picked at random and tossed.
#
#   ner train -c coins.yaml -o coins.ner
#   echo "H H T T H T" | ner tag -m coins.ner --from tokens --to conll --probability
model: hmm
params:
  start: {A: 1/3, B: 1/3, C: 1/3}
  transitions:
    A: {A: 1/3, B: 1/3, C: 1/3}
    B: {A: 1/3, B: 1/3, C: 1/3}
    C: {A: 1/3, B: 1/3, C: 1/3}
  emissions:
    A: {H: 0.3, T: 0.7}
    B: {H: 0.5, T: 0.5}
    C: {H: 0.7, T: 0.3}
