# Janson & Frenzel's 20/60/20: the top share has two offspring each, the bottom share none.
kind: rank
share: 0.2
