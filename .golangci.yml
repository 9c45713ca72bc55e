version: "2"
run:
  build-tags: [integration]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, exhaustive, modernize, noctx, sloglint]
  exclusions:
    presets: [std-error-handling]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    depguard:
      rules:
        core:
          files: ["${base-path}/core/**"]
          deny:
            - {pkg: baton/adapters, desc: use an interface in core}
            - {pkg: baton/bot, desc: bot wires core}
            - {pkg: github.com/slack-go, desc: adapters/slack only}
            - {pkg: github.com/bwmarrin/discordgo, desc: adapters/discord only}
            - {pkg: net/http, desc: adapters only}
            - {pkg: os/exec, desc: use Runtime or Workspaces}
            - {pkg: gorm.io, desc: store only}
            - {pkg: github.com/jackc, desc: store only}
            - {pkg: github.com/riverqueue, desc: store only}
        store:
          files: ["${base-path}/store/**"]
          deny:
            - {pkg: baton/core/, desc: "core's types, not its policy"}
            - {pkg: baton/adapters, desc: store knows no platform}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [baton]
