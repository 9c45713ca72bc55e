package acp

import (
	"errors"
	"os"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"baton/core"
)

func TestAsksThatTouchPrivateFiles(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.MkdirAll(dir+"/data/logs", 0o700), os.Mkdir(dir+"/src", 0o700),
		os.Symlink("../.env", dir+"/src/dangling"), os.Symlink("loop", dir+"/src/loop")); err != nil {
		t.Fatal(err)
	}
	var s session
	s.Launch.Launch = core.Launch{Agent: &core.Agent{Access: core.Edit}, Dir: dir, Private: []string{dir + "/.env", dir + "/data/logs"}}
	for _, tt := range []struct {
		kind sdk.ToolKind
		path string
		want bool
	}{
		{sdk.ToolKindRead, "data/logs/1.log", true},
		{sdk.ToolKindOther, dir + "/src/../.env", true},
		{sdk.ToolKindEdit, ".ENV", true},
		{sdk.ToolKindEdit, "src/dangling", true},
		{sdk.ToolKindMove, "data", true},
		{sdk.ToolKindDelete, "data", true},
		{sdk.ToolKindSearch, "missing", true},
		{sdk.ToolKindRead, "data", false},
		{sdk.ToolKindRead, "src/loop", false},
		{sdk.ToolKindEdit, ".env.example", false},
		{sdk.ToolKindSearch, "src", false},
	} {
		if s.touchesPrivate(toolCall{Kind: tt.kind, Locations: []struct{ Path string }{{tt.path}}}) != tt.want {
			t.Errorf("%s %s: want %t", tt.kind, tt.path, tt.want)
		}
	}
}
