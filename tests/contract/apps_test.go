package contract_test

import "testing"

func TestAReactionSentAsTextStartsNoTurnAndAnswersNoQuestion(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.says("👍\nb7k2m9qd", "r:3fa9:00")
		w.host.getsNothing()
		w.ada.starts("👍").asks("rm x")
		w.ada.isAskedToRun("rm x")
		w.ada.says("👍\nb7k2m9qd", "r:3fa9:00")
		w.ada.readsNothing()
		w.host.hasDoneNothing()
	})
}

func TestAStopWorksAsItIsTypedInAHurry(t *testing.T) {
	for _, words := range []string{"/stop.", "STOP!!", "@[Base] stop", "/stop🔔 Alert Bell Character! \a"} {
		onBothRadios(t, func(w *world) {
			turn := w.ada.starts("think hard")
			w.ada.says(words)
			w.host.has("stopped " + turn.token)
		})
	}
}

func TestAReplyApprovesByItsOwnWordsAndNotByItsQuote(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.starts("tidy up").asks("rm x")
		approve := w.ada.isAskedToRun("rm x")
		w.ada.says("@[Base]\n>"+approve+"\n", approve+"?")
		w.contains(w.ada.receives(2)[1], "Run: rm x")
		w.host.hasDoneNothing()
		w.ada.says("@[Base]\n>Reply /app..\n" + approve + ".")
		w.host.has("ran rm x")
	})
}

func TestARadiosBellIsNoPartOfItsMessage(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.says("\a")
		w.host.getsNothing()
		w.ada.says("Help\a")
		w.host.gets(w.ada, "Help").asks("rm x")
		w.ada.says(w.ada.isAskedToRun("rm x") + "\a")
		w.host.has("ran rm x")
	})
}
