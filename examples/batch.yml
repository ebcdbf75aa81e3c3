# Copy to .github/workflows/. Four machines share out one list, and one branch collects their work.
name: Batch
on: workflow_dispatch
permissions:
  contents: write
env:
  REFLEXION: git+URL-OF-THIS-REPOSITORY@A-TAG-OR-COMMIT
jobs:
  shard:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false # or the agent's commands could read the token
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Reflexion and its sandbox
        run: |
          pipx install "$REFLEXION"
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install what the check needs
        run: pip install --editable . mypy pytest
      - name: Work through this shard
        run: |
          reflexion trust --yes
          reflexion run "Make {} pass strict mypy" --each 'src/**/*.py' \
            --check 'mypy --strict {} && pytest -q' --model anthropic/NAME \
            --shard "$SHARD/4" --jobs 2 --json > "$RUNNER_TEMP/batch.json"
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          REFLEXION_CHROMA_URL: ${{ vars.CHROMA_URL }}
          REFLEXION_CHROMA_TOKEN: ${{ secrets.CHROMA_TOKEN }}
      - name: Push what has landed, even if a task is parked
        if: ${{ !cancelled() }}
        run: |
          gh auth setup-git
          branch=$(jq -er .branch "$RUNNER_TEMP/batch.json")
          git push origin "$branch:refs/heads/batch-$GITHUB_RUN_ID-$SHARD"
        env:
          GH_TOKEN: ${{ github.token }}
  collect:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Merge the shards, and write the lessons into the docs
        run: |
          pipx install "$REFLEXION"
          git config user.name "Reflexion Crew"
          git config user.email reflexion@localhost
          for shard in $(git for-each-ref --format='%(refname)' "refs/remotes/origin/batch-$GITHUB_RUN_ID-*"); do
            git merge --no-edit "$shard"
          done
          reflexion promote
          git add --all
          git diff --cached --quiet || git commit --message "Bring the docs in line with the lessons"
          git push origin "HEAD:refs/heads/batch-$GITHUB_RUN_ID"
