package settings

import (
	"fmt"
	"strings"

	"radio-dm-gateway/internal/gateway/share"
)

func (r *reader) share() (config share.Config) {
	given := r.scalar("share")
	on, isSwitch := asSwitch(given.value)
	if on {
		given.value = share.ThisMachine
	} else if isSwitch {
		given.value = nil
	}
	var err error
	if text, ok := r.text(given); ok {
		if config.Address, err = share.ParseAddress(text); err != nil {
			r.refuse(given, err)
		}
	}
	admin := r.scalar("share_admin")
	if config.Admin, isSwitch = asSwitch(admin.value); !isSwitch {
		if text, ok := r.text(admin); ok {
			r.refuse(admin, fmt.Errorf("%s is neither true nor false", quote(text)))
		}
	}
	return config
}

func asSwitch(value any) (on, isSwitch bool) {
	switch strings.ToLower(strings.TrimFunc(fmt.Sprint(value), isWrapping)) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}
