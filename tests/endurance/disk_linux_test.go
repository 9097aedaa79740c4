package endurance_test

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"radio-dm-gateway/rpc"
)

// inOwnMountNamespace runs the test again where it may mount, and reports whether this is that run.
func inOwnMountNamespace(t *testing.T) bool {
	if os.Getenv(binaryVariable) != "" {
		return true
	}
	t.Parallel()
	binary, err := build()
	if err != nil {
		t.Fatal(err)
	}
	again := func(arguments ...string) *exec.Cmd {
		return exec.Command("unshare", append([]string{"--map-root-user", "--mount", "env", binaryVariable + "=" + binary}, arguments...)...)
	}
	if output, err := again("true").CombinedOutput(); err != nil {
		if os.Getenv("CI") == "" && !*full {
			t.Skipf("this machine allows no mount namespace: %v: %s", err, output)
		}
		t.Fatalf("this test needs a mount namespace: %v: %s", err, output)
	}
	if output, err := again(os.Args[0], "-test.run", "^"+t.Name()+"$").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

func TestAFullDiskStopsOnlyPinsAndApprovals(t *testing.T) {
	if inOwnMountNamespace(t) {
		liveThrough(t, "no space left on device", func(disk string) error {
			if err := os.WriteFile(filepath.Join(disk, "filler"), make([]byte, 2<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
				return errors.Join(err, errors.New("the disk did not fill"))
			}
			return nil
		}, func(disk string) error { return os.Remove(filepath.Join(disk, "filler")) })
	}
}

func TestAReadOnlyDiskStopsOnlyPinsAndApprovals(t *testing.T) {
	if inOwnMountNamespace(t) {
		liveThrough(t, "read-only file system",
			func(disk string) error { return syscall.Mount("", disk, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, "") },
			func(disk string) error { return syscall.Mount("", disk, "", syscall.MS_REMOUNT, "") })
	}
}

// liveThrough spoils a disk under a running gateway, starts another on it, and then mends it.
func liveThrough(t *testing.T, cause string, spoil, mend func(disk string) error) {
	disk := t.TempDir()
	s := newSite(t, "meshtastic", 2, filepath.Join(disk, "data"))
	s.must(syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=1m"))
	t.Cleanup(func() { s.must(syscall.Unmount(disk, syscall.MNT_DETACH)) })
	pinned, newcomer := s.mesh.People[0], s.mesh.People[1]
	gateway := s.spawn()
	s.must(s.connect(gateway.Client))
	s.chat(pinned, "healthy")
	// A disk cannot be made read-only in the middle of a write.
	s.await("the disk to be spoilt", time.Minute, func() bool {
		return s.status(gateway.Client).Nodes[0].Unsent+s.status(gateway.Client).Nodes[1].Unsent == 0 && spoil(disk) == nil
	})

	s.chat(pinned, "spoilt")
	s.must(gateway.Close())
	before := s.files()
	// Closing may have freed a block.
	s.must(spoil(disk))
	gateway = s.spawn()
	s.must(s.connect(gateway.Client))
	time.Sleep(time.Second)
	newcomer.Say("unpinned")
	s.await("the newcomer to be dropped", time.Minute, func() bool { return s.status(gateway.Client).Drops["pin_not_saved"] > 0 })
	pinned.Say("wait")
	turn := <-gateway.waiting
	asked, err := gateway.AskApproval(t.Context(), rpc.AskApproval{Node: turn.Node, Turn: turn.Turn, Question: "ls", Command: "ls"})
	if s.must(err); asked.Sent || !strings.Contains(asked.Reason, "cannot write") {
		t.Errorf("asking for an approval: %+v", asked)
	}
	s.answer(gateway.Client, turn)
	s.expectEverythingOnce(time.Minute)
	if faults := s.status(gateway.Client).Faults; len(faults) != 1 || !strings.Contains(faults[0].Problem, cause) || !strings.Contains(s.logged(), cause) {
		t.Errorf("the status has %+v, and it and the log should say %q", faults, cause)
	}
	after := s.files()
	for _, sizes := range []map[string]int{before, after} {
		maps.DeleteFunc(sizes, func(name string, _ int) bool { return filepath.Ext(name) != ".json" })
	}
	if !maps.Equal(before, after) || s.ran("unpinned") > 0 {
		t.Errorf("the files went from %v to %v, and the newcomer had %d turns", before, after, s.ran("unpinned"))
	}

	s.must(mend(disk))
	s.chat(newcomer, "mended")
	s.await("the fault to clear", 2*time.Minute, func() bool { return len(s.status(gateway.Client).Faults) == 0 })
}
