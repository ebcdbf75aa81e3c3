"""Does a lesson from one task stop the same mistake in the next?

The crew does each project's first task with an empty memory. Then each arm does the two follow-up
tasks on the original tree. Finished runs are skipped, so the same command resumes.
"""

from benchmarks.harness import Results, choose, make_parser, open_bench, run_main
from benchmarks.learning.arms import ARMS, follow_up, learn
from benchmarks.learning.report import publish
from benchmarks.learning.suite import load_projects


def main() -> None:
    options = make_parser(__doc__, list(ARMS)).parse_args()
    if options.report:
        print(publish(Results(options.report)))
        return
    suite = load_projects()
    names = choose([project.name for project in suite], options)
    chosen = [project for project in suite if project.name in names]
    # Irrelevant lessons come last, because they need every other project's first task.
    first = [arm for arm in options.arms if ARMS[arm].lessons_from != "other projects"]
    last = [arm for arm in options.arms if arm not in first]
    with open_bench("learning", options) as bench:
        for arms in (first, last):
            for project in chosen:
                learn(bench, project)
                for task in project.follow_ups:
                    for arm in arms:
                        follow_up(bench, project, task, arm, suite)
    print(publish(bench.results))


if __name__ == "__main__":
    run_main(main)
