"""`reflexion trust`: show the project's settings that need consent, and record it."""

from argparse import ArgumentParser, Namespace

from reflexion.cli.output import emit, note, printable


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--yes", "-y", action="store_true", help="agree without being asked")
    parser.epilog = (
        "A project's check, allowances, higher caps, pages and prompts count only once you have "
        "agreed to them, and until they change. In a package's folder, its own are included."
    )


def main(args: Namespace) -> int:
    from reflexion.cli.consenting import person_agrees, requests_at, shown

    requests = requests_at(args.project, args.folder)
    if requests and args.json:
        note(shown(requests))
    elif requests:
        print(printable(shown(requests)), flush=True)
    waiting = [request for request in requests if not request.is_agreed()]
    trusted = not waiting or args.yes or person_agrees()
    if not requests:
        message = "This project sets nothing that needs your consent."
    elif not waiting:
        message = "You have agreed to these already."
    elif trusted:
        for request in waiting:
            request.agree()
        message = "Agreed. They count until they change."
    else:
        message = "Nothing was recorded. To agree, run `reflexion trust --yes`."
    files = [
        {"path": str(request.path), "settings": request.values, "trusted": request.is_agreed()}
        for request in requests
    ]
    emit(args, {"trusted": trusted, "files": files, "message": message}, message)
    return 0
