"""The colours and type of every picture."""

INK, MUTED, FAINT = "#1c2330", "#697386", "#d5dae3"
NODE, BUSY = "#b4bcc9", "#e8890c"
BLIND = WRONG = "#e03131"
TRACKS = (
    "#1668dc",
    "#d6336c",
    "#0c9a6c",
    "#7b4fd6",
    "#0aa2c0",
    "#b8860b",
    "#c2410c",
    "#5c940d",
    "#a61e9c",
    "#364fc7",
)
STYLE = {
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": MUTED,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "legend.fontsize": 9,
}
