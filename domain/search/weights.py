"""The fitted numbers of search. `python -m riffle.benchmarks.fit_search` writes this file."""

MEANING = 10.0
SECTION = {
    "identifiers": 0.25,
    "share": 0.86,
    "words": 3.17,
    "every word": 1.34,
    "best": 5.36,
    "gist": 4.64,
    "reworded": 1.03,
    "later section": 0.43,
    "period": 3.89,
}
SHORT = {
    "bm25": 0.07,
    "identifiers": 0.37,
    "words": 0.09,
    "every word": 2.54,
    "best": 6.5,
    "gist": 3.5,
    "reworded": 4.2,
    "period": 3.89,
}
TURN = {
    "bm25": 0.24,
    "share": 0.67,
    "words": 2.29,
    "every word": 0.4,
    "best": 4.67,
    "gist": 5.33,
    "words near": 0.19,
    "words asked": 0.1,
    "meaning near": 3.15,
    "meaning asked": 2.65,
    "thread": 3.34,
    "speaker": 1.95,
    "period": 3.89,
    "when": 1.48,
    "length": 0.37,
    "opens": 0.49,
    "tells when": 0.34,
    "ends asking": 0.61,
}
WITH_VECTOR = {
    "base": -2.45,
    "closeness": 10.89,
    "crowd": -6.05,
    "words": 1.43,
    "rare words": 0.76,
    "identifier": 2.88,
    "reworded": 7.54,
    "unknown words": -1.46,
    "turn": -2.72,
    "section": -2.03,
    "commit": -1.35,
}
BY_WORDS_ALONE = {
    "base": -1.23,
    "share": 1.85,
    "rare words": 1.54,
    "identifier": 2.9,
    "reworded": 4.99,
    "unknown words": -1.38,
    "turn": -3.27,
    "section": -1.83,
    "commit": -0.92,
}
