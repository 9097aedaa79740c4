package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"radio-dm-gateway/adapter/people"
	"radio-dm-gateway/radio"
)

// readNames takes a mapping of ids to names, or a list of id=name. The lists that are read after it may use them.
func (r *reader) readNames(driver radio.Driver) {
	e := r.list("names")
	pairs, err := namePairs(e.value)
	for i := 0; i < len(pairs) && err == nil; i += 2 {
		err = r.addName(driver, pairs[i], pairs[i+1])
	}
	if err != nil {
		r.refuse(e, err)
	}
}

// namePairs returns each id, and after it its name.
func namePairs(value any) (pairs []string, err error) {
	switch value := value.(type) {
	case map[string]any:
		for _, id := range slices.Sorted(maps.Keys(value)) {
			name, err := asText(value[id])
			if err != nil {
				return nil, err
			}
			pairs = append(pairs, strings.TrimFunc(id, isWrapping), name)
		}
	case map[any]any: // YAML's, where an id is a number
		byText := map[string]any{}
		for id, name := range value {
			byText[fmt.Sprint(id)] = name
		}
		return namePairs(byText)
	case []any:
		for _, item := range value {
			more, err := namePairs(item)
			if pairs = append(pairs, more...); err != nil {
				return nil, err
			}
		}
	case string:
		pairs, err = words(strings.NewReplacer("=", " ", ":", " ", "{", " ", "}", " ").Replace(value))
	default:
		pairs, err = words(value)
	}
	if err == nil && len(pairs)%2 != 0 {
		err = fmt.Errorf("%s does not give each id one name of one word, like !aabbccdd=Sam", quote(strings.Join(pairs, " ")))
	}
	return pairs, err
}

func (r *reader) addName(driver radio.Driver, id, name string) error {
	contact, err := driver.ParseNode(id)
	if err != nil {
		return err
	}
	if _, err := r.people.With(contact.ID, people.Entry{Name: name}); err != nil || name == "" {
		return err
	}
	if r.people.Listed == nil {
		r.people.Listed = map[radio.NodeID]string{}
	}
	r.people.Listed[contact.ID] = name
	return nil
}

// chats reads alert_to: each a platform and, after a colon, one of its chats.
func (r *reader) chats(e entry) (chats []string) {
	for _, word := range r.words(e) {
		platform, chat, _ := strings.Cut(word, ":")
		platform = strings.ToLower(platform)
		switch {
		case platform == "" || chat == "" || strings.Trim(platform, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "":
			r.refuse(e, fmt.Errorf("%s is not a chat: write the platform, a colon and the chat's id with no space, like telegram:123456789", quote(word)))
		case platform == "radio-dm-gateway":
			r.refuse(e, fmt.Errorf("%s is on the radio, where every allowed node gets alerts already", quote(word)))
		case !slices.Contains(chats, platform+":"+chat):
			chats = append(chats, platform+":"+chat)
		}
	}
	return chats
}

// isOn reads a switch, which is off unless it is set.
func (r *reader) isOn(name string) bool {
	e := r.scalar(name)
	on, isSwitch := asSwitch(e.value)
	if !isSwitch {
		if text, given := r.text(e); given {
			r.refuse(e, fmt.Errorf("%s is neither true nor false", quote(text)))
		}
	}
	return on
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
