# `goreleaser release --snapshot --clean` builds the archives into dist/ and publishes nothing.
version: 2
project_name: baton

builds:
  - main: ./cmd/baton
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    name_template: "baton_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    files: [README*, CHANGELOG*, LICENSE*, config.example.toml, deploy/baton.service, docs]

checksum:
  name_template: checksums.txt

changelog:
  disable: true

# The archives are uploaded by hand.
release:
  disable: true
