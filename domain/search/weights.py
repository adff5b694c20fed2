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
    "period": 3.88,
}
SHORT = {
    "bm25": 0.07,
    "identifiers": 0.37,
    "words": 0.05,
    "every word": 2.55,
    "best": 6.73,
    "gist": 3.27,
    "reworded": 4.19,
    "period": 3.88,
}
TURN = {
    "bm25": 0.24,
    "share": 0.67,
    "words": 2.26,
    "every word": 0.41,
    "best": 4.8,
    "gist": 5.2,
    "words near": 0.19,
    "words asked": 0.1,
    "meaning near": 3.16,
    "meaning asked": 2.65,
    "thread": 3.35,
    "speaker": 1.95,
    "period": 3.88,
    "when": 1.48,
    "length": 0.38,
    "opens": 0.49,
    "tells when": 0.34,
    "ends asking": 0.61,
}
WITH_VECTOR = {
    "base": -2.25,
    "closeness": 10.8,
    "crowd": -5.52,
    "words": 1.32,
    "rare words": 0.75,
    "identifier": 2.92,
    "reworded": 7.36,
    "missed words": -2.69,
    "turn": -2.92,
    "section": -2.05,
    "commit": -1.27,
}
BY_WORDS_ALONE = {
    "base": -1.24,
    "share": 1.85,
    "rare words": 1.54,
    "identifier": 2.9,
    "reworded": 5.09,
    "unknown words": -1.38,
    "turn": -3.27,
    "section": -1.83,
    "commit": -0.92,
}
