"""The least that a backend must recognise in free text. It may recognise more."""

FOLDING = "compared after NFKC, case folding, dropping format characters and joining runs of white space"

SHORTEST_QUOTE = 8

COURT_PHRASES = ("court held", "court holds", "court ruled", "court found", "court decided", "法院認為", "法院认为")

ABSENCE_PHRASES = (
    "no contrary authority",
    "no authority to the contrary",
    "no court has held otherwise",
    "無相反見解",
    "无相反见解",
)

OVERSTATING_PHRASES = (
    "courts agree",
    "courts are unanimous",
    "settled practice",
    "實務一致",
    "实务一致",
    "judgment is final",
    "判決確定",
    "判决确定",
    "binding precedent",
    "拘束先例",
    "legislature intended",
    "立法者意旨",
)
"""Each claims consensus, finality, the force of precedent or one intent of the legislature."""
