# Longest match from word lists, regular expressions and the entities of any training file.
# With lists or patterns it needs no training file: ner train -c mine.yaml -o rules.ner
model: rules
# gazetteers:
#   - {type: LOC, file: cities.csv, column: name}
#   - {type: ORG, entries: [United Nations, 东北大学], ignore_case: true}
# Under `params`, a pattern goes in single quotes: patterns: {YEAR: '(19|20)\d\d'}
