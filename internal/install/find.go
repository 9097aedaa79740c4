package install

import "radio-dm-gateway/internal/hermesconfig"

// Find returns the install that a command run by hand means.
func Find() (Install, error) {
	home, err := hermesconfig.FindHome()
	return Hermes(home), err
}
