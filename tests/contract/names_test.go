package contract_test

import (
	"testing"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/radio"
)

func named(w *world) func() {
	return func() { w.config.Names = map[radio.NodeID]string{w.ada.ID: "Ada", w.bob.ID: "Bob"} }
}

func (w *world) describe(node, name string, notices *bool) error {
	_, err := w.gateway.Describe(adapter.Description{Node: node, Name: &name, Notices: notices})
	return err
}

func TestANameAndNoticesTakeEffectAtOnceAndOutlastAKill(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.chats("hello")
		w.must(w.describe(string(w.ada.ID), "Ada", new(true)))
		for range 2 {
			w.equal("queued", (<-w.gateway.Send("ADA", "", "Tea time")).Queued, true)
			w.ada.reads("Tea time")
			w.killAndRestart()
		}
		w.fails(w.describe(string(w.bob.ID), "ada", nil), "the name of "+string(w.ada.ID))
		w.fails(w.describe(string(w.eve.ID), "Eve", nil), "not an allowed node")
		for _, name := range []string{"Mary Ann", "/approve", "deadbeef", "7", "Bob:"} {
			w.fails(w.describe(string(w.bob.ID), name, nil), "not a name")
		}
		w.must(w.describe("ada", "Ada", new(false)))
		w.refuses(w.notifies(w.ada, "Tea time"), "only replies")
		id, err := w.gateway.Forget("Ada")
		w.must(err)
		w.equal("forgotten, and her name", []string{string(id), w.ada.status().Name}, []string{string(w.ada.ID), ""})
	}, withBob)
}

func TestANameInTheSettingsIsChangedOnlyThere(t *testing.T) {
	onMeshtastic(t, func(w *world) { w.fails(w.describe("Ada", "Adele", nil), "change it there") }, named)
}
