# Copy this to .github/workflows/, and change the three lines marked "yours".
name: Performance
on: pull_request
permissions:
  contents: read
jobs:
  compare:
    runs-on: ubuntu-24.04
    env:
      LAPTIME_REPOSITORY: ${{ vars.LAPTIME_REPOSITORY }} # yours: laptime's git URL
      BUILD: cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build -j # yours
      BENCHMARK: build/bench --benchmark_format=json # yours
    steps:
      - uses: actions/checkout@v4
        with: {ref: "${{ github.event.pull_request.base.sha }}", path: ref}
      - uses: actions/checkout@v4
        with: {path: cmp}
      - name: Build laptime
        run: git clone --depth 1 "$LAPTIME_REPOSITORY" laptime && laptime/dev build
      - name: Build both sides
        run: for side in ref cmp; do (cd "$side" && sh -c "$BUILD"); done
      - name: Run them in turn
        run: |
          laptime/build/laptime compare --run "cd ref && $BENCHMARK" "cd cmp && $BENCHMARK" \
            --time-budget 10min --format markdown >> "$GITHUB_STEP_SUMMARY"
