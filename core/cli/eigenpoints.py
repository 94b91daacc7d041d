"""Arguments of `eigenrig learn`, `place`, `review` and `suggest`."""

from .console import AddCommand, frame_range


def add_commands(add: AddCommand) -> None:
    learn = add("learn", "Learn to place named points from marked stills and clips")
    learn.add_argument(
        "inputs",
        nargs="+",
        metavar="IMAGE",
        help="a still with a same-named point file, a folder of those, a clip, or a placer to build on",
    )
    learn.add_argument("-o", "--output", required=True, metavar="PLACER.npz", help="the placer to write")
    learn.add_argument(
        "--points",
        nargs="+",
        action="extend",
        metavar="KEYS.csv",
        help="a point table for each clip, in order",
    )
    learn.add_argument(
        "--method",
        choices=["cascade", "exact", "approximate"],
        help="exact and approximate are the 1996 paper's estimators (default: cascade)",
    )
    learn.add_argument(
        "--tracked", type=int, metavar="N", help="tracked frames that a clip adds to its keys (default: 12)"
    )
    learn.add_argument(
        "--without", action="append", metavar="EXAMPLE", help="an example to leave out, as `review` names it"
    )

    place = add("place", "Find the subject of a placer in footage, and place its points")
    place.add_argument("placer", metavar="PLACER.npz", help="made by `eigenrig learn`")
    place.add_argument("footage", nargs="+", metavar="FOOTAGE", help="stills, movies or sequences")
    place.add_argument(
        "-o", "--output", required=True, metavar="TRACKS.csv", help="a point table, or DIR/ for one an input"
    )
    place.add_argument(
        "--outline", help="which of several subjects: x,y,width,height, a point table of a polygon, or a mask"
    )
    place.add_argument("--start", type=int, metavar="N", help="the frame on which the outline is drawn")
    place.add_argument("--frames", type=frame_range, metavar="A-B", help="place only on these frames")
    place.add_argument("--preview", metavar="OUT", help="also write a movie with the points drawn on")

    review = add("review", "List a placer's examples, the one most likely to be marked wrongly first")
    review.add_argument("placer", metavar="PLACER.npz", help="made by `eigenrig learn`")

    suggest = add("suggest", "Name the frame whose marking would help a placer most")
    suggest.add_argument("tracks", metavar="TRACKS.csv", help="written by `eigenrig place`")
    suggest.add_argument(
        "--count", type=int, metavar="N", help="how many frames to name, spread apart (default: 1)"
    )
