package hub

import (
	"testing"
	"time"
)

func TestTheEnvironmentMeansWhatItDoesToTheHubsTools(t *testing.T) {
	for _, name := range []string{"XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE", "HF_ENDPOINT", "HF_HUB_OFFLINE", "HF_HUB_DOWNLOAD_TIMEOUT"} {
		t.Setenv(name, "")
	}
	// Each variable is set on top of those before it.
	for _, step := range []struct {
		name, value string
		want        Client
	}{
		{"HOME", "/me", Client{Cache: "/me/.cache/huggingface/hub"}},
		{"XDG_CACHE_HOME", "/x", Client{Cache: "/x/huggingface/hub"}},
		{"HF_HOME", "~/hf", Client{Cache: "/me/hf/hub"}},
		{"HF_HUB_CACHE", "/c", Client{Cache: "/c"}},
		{"HF_HUB_OFFLINE", "True", Client{Cache: "/c", Offline: true}},
		{"HF_HUB_OFFLINE", "0", Client{Cache: "/c"}},
		{"HF_ENDPOINT", "https://mirror.test", Client{Cache: "/c", Endpoint: "https://mirror.test"}},
		{"HF_HUB_DOWNLOAD_TIMEOUT", "300", Client{Cache: "/c", Endpoint: "https://mirror.test", Stall: 5 * time.Minute}},
	} {
		t.Setenv(step.name, step.value)
		if got, err := FromEnvironment(); got != step.want {
			t.Errorf("with %s=%s: got %+v, %v, want %+v", step.name, step.value, got, err, step.want)
		}
	}
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "soon")
	_, err := FromEnvironment()
	wantError(t, err, "HF_HUB_DOWNLOAD_TIMEOUT", "seconds")
}
