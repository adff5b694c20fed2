"""The cosine that a model gives to text unrelated to a query.

Models differ: unrelated sentences score 0.1 with one and 0.7 with another, and an English model
finds all Chinese alike. Measuring it for each query lets one relevance floor serve them all.
"""

import numpy as np

from .pool import Numbers

NEAREST = 4

# About nothing that anyone would ask, and several to a language, so that one chance match is
# not taken for the background.
UNRELATED = (
    "The ferryman folded his grey blanket and looked at the reeds.",
    "Seven brass buttons were found under the floor of the chapel.",
    "Moss grows thickest on the north side of the old well.",
    "The parade was led by a man with a tuba.",
    "A wax seal must cool before the ribbon is cut.",
    "Her uncle collects spoons from railway hotels.",
    "The tide left a line of kelp along the dunes.",
    "Nobody had wound the clock in the tower since the fair.",
    "El pastor guardó las campanas en un baúl de madera.",
    "Le vieux moulin est couvert de lierre depuis des années.",
    "Der Schäfer flickte seinen Mantel am Ufer des Sees.",
    "Старый паромщик сложил одеяло и посмотрел на камыши.",
    "Дядя собирает ложки из вокзальных буфетов.",
    "Под полом часовни нашли семь медных пуговиц.",
    "山上的老人在河边种了一片竹子",
    "村口的石桥下面有三只白鹅",
    "他的舅舅收集了许多铜纽扣",
    "古い寺の庭に苔がたくさん生えている",
    "港のカモメがマストの上でパンを待っています",
    "叔父は駅の食堂のスプーンを集めるのが好きだ",
    "늙은 뱃사공이 담요를 접고 갈대를 바라보았다",
    "예배당 바닥 아래에서 단추 일곱 개가 나왔다",
    "طوى الراعي عباءته عند ضفة النهر",
    "وجدوا سبعة أزرار تحت أرض البرج",
)


def background(query: Numbers, unrelated: Numbers) -> float:
    """The mean of the query's highest cosines with the vectors of `UNRELATED`."""
    return max(float(np.sort(unrelated @ query)[-NEAREST:].mean()), 0)
