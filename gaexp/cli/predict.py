"""Apply a model to a table, or to values given by name. Writes CSV to standard output."""

import sys

from gaexp.cli.arguments import add_model, add_pick, parse, parser_for
from gaexp.errors import UserError


def run(arguments: list[str]) -> int:
    """Run `gaexp predict` and return its exit code."""
    parser = parser_for("predict", __doc__)
    parser.example = "For example: gaexp predict latest new.csv."
    add_model(parser)
    add_pick(parser)
    parser.add_argument(
        "rows",
        nargs="+",
        metavar="FILE | NAME=VALUE",
        help="a table, or one row such as voltage=5 temperature=320 conductance=40",
    )
    parser.add_argument(
        "--interval",
        type=float,
        metavar="LEVEL",
        help="add the limits that hold this share of new rows, such as 0.95",
    )
    parser.add_argument(
        "--probabilities", action="store_true", help="add the probability of each class"
    )
    parser.epilog = (
        "A file is read as in training, unless you add options such as problem.decimal=comma."
    )
    reading = [each for each in arguments if each.startswith("problem.") and "=" in each]
    options = parse(parser, [each for each in arguments if each not in reading])

    # Only now, so that --help is quick.
    from gaexp.cli.new_rows import table_from
    from gaexp.exports.predictions import predict_table
    from gaexp.tables.writing import write_csv
    from gaexp.tracking.models import open_model

    if options.allow_code:
        sys.path.append("")  # the user's code may be in the current folder
    model = open_model(options.model, options.uri, options.allow_code, pick=options.pick)
    table = table_from(options.rows, reading, model)
    predictions = predict_table(model, table, options.interval, options.probabilities)
    write_csv(predictions.names, predictions.columns, sys.stdout.buffer)

    failures = predictions.failures
    lines = [f"No prediction for row {row}: {reason}." for row, reason in failures.items()]
    if failures:
        lines.append(f"Rows without a prediction: {len(failures):,} of {len(table):,}.")
    print("".join(f"{line}\n" for line in (*lines, *predictions.notes)), end="", file=sys.stderr)
    if len(failures) == len(table):
        raise UserError("No row could be predicted. Correct the values named above.")
    return 0
