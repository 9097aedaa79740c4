package endurance_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// Whatever a file holds, the gateway either runs or names the file and leaves it as it is.
func FuzzStoredFile(f *testing.F) {
	names := []string{"pins.json", "hour.json", "seen/NODE.json", "outbox/NODE.json", "nodes.json"}
	for file, content := range []string{
		`{"version":1,"data":{"nodes":[{"node":"!aabbccdd","key":"AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQE=","added":true}]}}`,
		`{"version":1,"data":{"spent":[{"at":"2000-01-01T00:00:00Z","node":"!aabbccdd","packets":1,"air_ns":2000000000,"tail_ns":9000000000}]}}`,
		`{"version":1,"data":{"packets":"AQID","echoes":"BA==","owed":true,"question_open":true,"question_closed":"2000-01-01T00:00:00Z","codes":["47"]}}`,
		`{"version":1,"data":{"texts":[{"kind":"reply","made":"1999-12-31T23:00:00Z","parts":[{"text":"1/2 a","delivered":true},{"text":"2/2 b"}],"rest":"c"}]}}`,
		`[{"node":"!aabbccdd","direction":"in","bytes":12,"at":1767225600.5},7]`,
	} {
		f.Add(uint8(file), []byte(content))
		f.Add(uint8(file), []byte(content[:len(content)/2]))
		f.Add(uint8(file), bytes.Repeat([]byte("["), 10_001))
	}
	f.Fuzz(func(t *testing.T, file uint8, content []byte) {
		synctest.Test(t, func(t *testing.T) {
			s := newSite(t, "meshtastic", 1, t.TempDir())
			person := s.mesh.People[0]
			s.settings["allowed_nodes"] = string(person.ID) + "=" + person.Key.String()
			path := filepath.Join(s.dir, strings.Replace(names[int(file)%len(names)], "NODE", string(person.ID[1:]), 1))
			s.must(os.MkdirAll(filepath.Dir(path), 0o700))
			s.must(os.WriteFile(path, content, 0o600))
			gateway := s.serve()
			if err := s.connect(gateway.Client); err != nil {
				if left, _ := os.ReadFile(path); !strings.Contains(err.Error(), path) || !bytes.Equal(left, content) {
					t.Errorf("refused with %q, leaving %q", err, left)
				}
				return
			}
			time.Sleep(10 * time.Second)
			person.Say("hello")
			time.Sleep(10 * time.Second)
			if status := s.status(gateway.Client); !status.Up || s.ran("hello")+len(status.RecentDrops) == 0 {
				t.Errorf("the message neither ran nor was dropped: %+v", status)
			}
		})
	})
}
