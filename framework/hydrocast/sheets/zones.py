"""The time zone abbreviations that gauge records carry."""

HOURS_FROM_UTC = {
    code: hours
    for codes, hours in {
        "CHST GST": 10,
        "CEST MESZ": 2,
        "CET MEZ BST": 1,
        "UTC GMT Z": 0,
        "ADT": -3,
        "AST EDT": -4,
        "EST CDT": -5,
        "CST MDT": -6,
        "MST PDT": -7,
        "PST AKDT": -8,
        "AKST HDT": -9,
        "HST": -10,
        "SST": -11,
    }.items()
    for code in codes.split()
}
