# Codex runs this outside its sandbox, since a wrapper hides from baton where and as whom it runs.
# It prints what Codex needs in the sandbox but does not put there.
codex=$(readlink /proc/$PPID/exe || readlink "$(command -v apply_patch)")
printf '%s\n' "$codex" "$(command -v rg)" "${CODEX_HOME:-$HOME/.codex}/skills" "$HOME/.agents/skills"

# On Linux the sandbox's root is an empty, writable tmpfs, where a write to a hidden path
# would succeed and vanish. So Codex gets a bwrap that makes the root read-only.
# Codex takes it from the commands' PATH, which is printed last.
real=$(command -p -v bwrap || echo "${codex%/*/*}/codex-resources/bwrap")
[ -x "$real" ] || exit 0

wrapper() {
	printf "#!/bin/sh\nreal='%s'\n" "$(printf %s "$real" | sed "s/'/'\\\\''/g")"
	cat <<'END'
case "$*" in *" --tmpfs / "*" --apply-seccomp-then-exec "*) ;; *) exec "$real" "$@" ;; esac
options=open
for arg; do
	[ $options = open ] && [ "$arg" = -- ] && options=closed && set -- "$@" --remount-ro /
	set -- "$@" "$arg"
	shift
done
exec "$real" "$@"
END
}

# There are two, as Codex passes over one that lies in a command's folder or where commands can write.
tool=$(command -v apply_patch)
for dir in "/var/tmp/baton-codex-$(id -u)" ${tool:+"$tool.baton"}; do
	mkdir -m 700 "$dir"
	[ -O "$dir" ] && [ ! -L "$dir" ] && wrapper >"$dir/$$" && chmod 700 "$dir/$$" && mv "$dir/$$" "$dir/bwrap" &&
		PATH=$dir:$PATH && echo "$dir"
done
printf 'PATH=%s\n' "$PATH"
