# Publishes the images first, so that the tagged commit's action.yml can name the
# Action's by its digest. That commit is on no branch: main keeps the Dockerfile.
name: release

on:
  workflow_dispatch:
    inputs:
      version:
        description: The tag to make, such as v1.2.3
        required: true

permissions: {}

concurrency: release

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write # the tag and the release
      packages: write # the images
    env:
      VERSION: ${{ inputs.version }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - name: Tag, which fails if the version is taken
        run: |
          if ! [[ $VERSION =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then
            echo "::error::Give a version such as v1.2.3."
            exit 1
          fi
          git tag "$VERSION"
          echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >> "$GITHUB_ENV"
      - run: .ci/run

      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - id: action
        uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          tags: ${{ env.IMAGE }}:${{ inputs.version }}
          push: true
      - uses: docker/build-push-action@v6
        with:
          context: .
          target: bot
          platforms: linux/amd64,linux/arm64
          tags: ${{ env.IMAGE }}-bot:${{ inputs.version }}
          push: true

      - name: Pin the image, and move the tag there
        env:
          DIGEST: ${{ steps.action.outputs.digest }}
        run: |
          .ci/pin "$IMAGE@$DIGEST"
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' commit --message "Release $VERSION" action.yml
          git tag --force "$VERSION"
          git push origin "refs/tags/$VERSION"
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}

      - name: Say how to use the release
        run: |
          cat >> "$GITHUB_STEP_SUMMARY" <<END
          After the first release, make the package $IMAGE public, since a runner pulls it without logging in.
          Then run this in each repository that stateward is to guard:

              stateward setup --action $GITHUB_REPOSITORY@$(git rev-parse HEAD)
          END
