package settings

import (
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
	config.Admin = r.isOn("share_admin")
	return config
}
