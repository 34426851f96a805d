site_name: gym_gridnav
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false  # so that the site asks no other host for anything
  navigation_depth: 3
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
            heading_level: 4
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_toc_entry: false
            show_source: false
markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - Environments:
      [environments.md, mapf.md, lifelong.md, minigrid.md, maze.md, key-door.md, explorer.md, robot.md, authoring.md]
  - Planning and learning: [plans.md, learned.md, training.md, experiments.md, evaluation.md, pogema.md]
  - Tools: [pictures.md, play.md, commands.md, files.md]
  - Look-up: [reference.md, performance.md, architecture.md]
