package endurance_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"radio-dm-gateway/rpc"
)

// binaryVariable hands the built binary to a test that runs itself again.
const binaryVariable = "ENDURANCE_BINARY"

var buildDir string

func TestMain(m *testing.M) {
	m.Run()
	os.RemoveAll(buildDir)
}

var build = sync.OnceValues(func() (path string, err error) {
	if path = os.Getenv(binaryVariable); path != "" {
		return path, nil
	}
	if buildDir, err = os.MkdirTemp("", "endurance-"); err != nil {
		return "", err
	}
	path = filepath.Join(buildDir, "radio-dm-gateway.exe")
	command := exec.Command("go", "build", "-trimpath", "-o", path, "radio-dm-gateway/cmd/radio-dm-gateway")
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
})

// process is the built binary, serving a site in real time.
type process struct {
	*rpc.Client
	*os.Process
	waiting chan rpc.Message
}

func (s *site) command() *exec.Cmd {
	binary, err := build()
	s.must(err)
	if s.settings["url"] == nil {
		s.settings["url"], err = s.mesh.Base.Listen()
		s.must(err)
	}
	command := exec.Command(binary, "serve")
	command.Env, command.Stderr = []string{"TMPDIR=" + cmp.Or(buildDir, os.TempDir())}, s
	return command
}

func (s *site) spawn() process { return s.start(s.command()) }

func (s *site) start(command *exec.Cmd) process {
	waiting := make(chan rpc.Message, 1)
	client, err := rpc.Start(command, s.host(waiting))
	s.must(err)
	s.Cleanup(func() { _ = client.Close() })
	return process{client, command.Process, waiting}
}
