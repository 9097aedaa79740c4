package setup

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"go.bug.st/serial"
)

// Found is a place where a radio may be.
type Found struct {
	// Address is a URL, or a serial port, whose name does not tell the radio's family.
	Address string
	Name    string
}

// SerialPorts lists USB serial ports, each by a name that outlasts unplugging
// where it has one. It opens none: that alone resets some boards.
func SerialPorts() []string {
	if runtime.GOOS == "windows" { // Elsewhere this call opens ports to try them.
		ports, _ := serial.GetPortsList()
		return ports
	}
	return portsIn("/dev")
}

func portsIn(dev string) (ports []string) {
	var devices []string
	for _, pattern := range []string{"serial/by-id/*", "ttyUSB*", "ttyACM*", "cu.usb*", "cu.SLAB*", "cu.wch*"} {
		names, _ := fs.Glob(os.DirFS(dev), pattern)
		for _, name := range names {
			port := filepath.Join(dev, name)
			// A URL cannot hold these marks, so such a port goes by its plain name.
			if device, err := filepath.EvalSymlinks(port); err == nil && !slices.Contains(devices, device) && !strings.ContainsAny(name, "@?#") {
				ports, devices = append(ports, port), append(devices, device)
			}
		}
	}
	return ports
}
