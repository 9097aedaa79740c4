//go:build linux || darwin

package link

import "golang.org/x/sys/unix"

// clearHangUp keeps DTR and RTS up when the port closes. Dropping them resets many boards, then or at the next open.
func clearHangUp(fd int, getRequest, setRequest uint) error {
	settings, err := unix.IoctlGetTermios(fd, getRequest)
	if err != nil {
		return err
	}
	settings.Cflag &^= unix.HUPCL
	return unix.IoctlSetTermios(fd, setRequest, settings)
}
