// Package parts turns an agent's reply into packets: Markdown into short plain
// text, and that text into numbered parts.
package parts

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
)

const (
	cutMark    = " /more [cut]"
	labelBytes = len("1/2 ")
)

// Split cuts text into as few parts as can hold it, at most most (1 to 8), of
// at most bytes (64 to 220) each. Several parts are labelled "i/n ". If the
// text does not fit, the last part ends with " /more [cut]" and rest is what
// remains, for Split again. Only white space at a break is left out.
func Split(text string, bytes, most int) (parts []string, rest string) {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	if text == "" {
		return nil, ""
	}
	room := bytes - labelBytes
	if most == 1 {
		room = bytes
	}
	scan := breakScanner{text: text, longest: room - len(cutMark)}
	start := scan.start()
	if len(text)-start.next <= bytes {
		return []string{text[start.next:]}, ""
	}

	steps := plan(&scan, start, room, most)
	last := steps[len(steps)-1]
	if last.parts > most {
		last = cutShort(steps, room-len(cutMark), most)
		rest = text[last.next:]
	}
	for at := last; at.parts > 0; at = steps[at.from] {
		part := text[steps[at.from].next:at.end]
		if last.parts > 1 {
			part = fmt.Sprintf("%d/%d %s", at.parts, last.parts, part)
		}
		parts = append(parts, part)
	}
	if rest != "" {
		parts[0] += cutMark
	}
	slices.Reverse(parts)
	return parts, rest
}

// step is the best way to reach a break: in the fewest parts, and then with
// the least harm summed over the breaks on the way.
type step struct {
	breakPoint
	parts, total int
	// from indexes the step at which this part begins.
	from int
}

func (s step) noWorseThan(other step) bool {
	return s.parts < other.parts || s.parts == other.parts && s.total <= other.total
}

// plan finds the step of every break, up to the end of the text or the first
// break that most parts cannot reach.
func plan(scan *breakScanner, start breakPoint, room, most int) []step {
	steps := append(make([]step, 0, min(len(scan.text), room*most)+2), step{breakPoint: start})
	// The steps within one part's reach that no later step equals, best first.
	reach := []int{0}
	for {
		point := scan.advance()
		for point.end-steps[reach[0]].next > room {
			reach = reach[1:]
		}
		best := steps[reach[0]]
		current := step{point, best.parts + 1, best.total + point.harm, reach[0]}
		steps = append(steps, current)
		if current.parts > most || point.end == len(scan.text) {
			return steps
		}
		for len(reach) > 0 && current.noWorseThan(steps[reach[len(reach)-1]]) {
			reach = reach[:len(reach)-1]
		}
		reach = append(reach, len(steps)-1)
	}
}

// cutShort chooses the last part of a text that does not fit, weighing the
// harm of the breaks against the bytes that they leave for later.
func cutShort(steps []step, room, most int) (last step) {
	least := math.MaxInt
	for from, begin := range steps {
		if begin.parts != most-1 {
			continue
		}
		for _, end := range steps[from+1:] {
			if end.end-begin.next > room {
				break
			}
			if loss := begin.total + end.harm - end.end; loss <= least {
				least, last = loss, step{breakPoint: end.breakPoint, parts: most, from: from}
			}
		}
	}
	return last
}
