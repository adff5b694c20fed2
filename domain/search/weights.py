"""The fitted numbers of search. `python -m benchmarks.fit_search` writes this file."""

MEANING = 10.0
SECTION = {
    "identifiers": 0.25,
    "share": 0.86,
    "words": 3.17,
    "every word": 1.34,
    "best": 5.37,
    "gist": 4.63,
    "reworded": 1.03,
    "later section": 0.43,
    "period": 3.9,
}
SHORT = {
    "bm25": 0.07,
    "identifiers": 0.37,
    "words": 0.04,
    "every word": 2.55,
    "best": 6.73,
    "gist": 3.27,
    "reworded": 4.19,
    "period": 3.9,
}
TURN = {
    "bm25": 0.25,
    "share": 0.67,
    "words": 2.28,
    "every word": 0.4,
    "best": 4.81,
    "gist": 5.19,
    "words near": 0.19,
    "words asked": 0.1,
    "meaning near": 3.15,
    "meaning asked": 2.66,
    "thread": 3.33,
    "speaker": 1.96,
    "period": 3.9,
    "when": 1.49,
    "length": 0.37,
    "opens": 0.49,
    "tells when": 0.34,
    "ends asking": 0.62,
}
WITH_VECTOR = {
    "base": -2.25,
    "closeness": 10.81,
    "crowd": -5.53,
    "words": 1.33,
    "rare words": 0.75,
    "identifier": 2.92,
    "reworded": 7.29,
    "missed words": -2.69,
    "turn": -2.91,
    "section": -2.05,
    "commit": -1.26,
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
