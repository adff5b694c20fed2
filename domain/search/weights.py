"""The fitted numbers of search. `python -m benchmarks.fit_search` writes this file."""

MEANING = 10.0
SECTION = {
    "identifiers": 0.25,
    "share": 0.86,
    "words": 3.17,
    "every word": 1.34,
    "best": 5.37,
    "gist": 4.63,
    "reworded": 1.04,
    "later section": 0.43,
    "period": 6.19,
}
SHORT = {
    "bm25": 0.07,
    "identifiers": 0.37,
    "words": 0.05,
    "every word": 2.55,
    "best": 6.73,
    "gist": 3.27,
    "reworded": 4.19,
    "period": 6.19,
}
TURN = {
    "bm25": 0.36,
    "share": 1.05,
    "every word": 0.46,
    "best": 5.41,
    "gist": 4.59,
    "words near": 0.24,
    "words asked": 0.13,
    "meaning near": 3.33,
    "meaning asked": 2.71,
    "thread": 1.38,
    "speaker": 2.86,
    "period": 6.19,
    "when": 1.63,
    "length": 0.54,
    "opens": 0.78,
    "tells when": 0.7,
    "ends asking": 0.89,
}
WITH_VECTOR = {
    "base": -2.2,
    "closeness": 10.82,
    "crowd": -5.51,
    "words": 1.19,
    "rare words": 0.76,
    "identifier": 2.97,
    "reworded": 7.31,
    "missed words": -2.74,
    "turn": -2.89,
    "section": -2.03,
    "commit": -1.26,
}
BY_WORDS_ALONE = {
    "base": -1.35,
    "share": 2.01,
    "rare words": 1.52,
    "identifier": 2.8,
    "reworded": 5.11,
    "unknown words": -1.26,
    "turn": -3.2,
    "section": -1.81,
    "commit": -0.91,
}
