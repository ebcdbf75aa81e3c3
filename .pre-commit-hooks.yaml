# Both hooks run the `reflexion` on the PATH, so that pre-commit does not install a second copy.
- id: reflexion-guard
  name: reflexion guard
  description: Check the lines that this commit adds against the lessons' guards.
  entry: reflexion guard --staged
  language: system
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
- id: reflexion-guard-files
  name: reflexion guard (whole files)
  description: Check whole files against the lessons' guards. Works with --all-files.
  entry: reflexion guard --
  language: system
  types: [text]
  require_serial: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
