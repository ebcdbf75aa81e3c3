# Copy to .github/workflows/. The project's `checks` run only after `reflexion trust --yes`.
name: Review
on: pull_request
permissions:
  contents: read
jobs:
  review:
    runs-on: ubuntu-latest
    # Pull requests from forks get no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "git+URL-OF-THIS-REPOSITORY@A-TAG-OR-COMMIT"
      - run: reflexion review --base "origin/$GITHUB_BASE_REF" --model anthropic/NAME
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
