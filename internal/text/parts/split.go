// Package parts turns an agent's reply into packets: Markdown into short plain
// text, and that text into numbered parts.
package parts

import (
	"fmt"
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

	points, fewest := survey(&scan, start, room, most)
	count, cut := min(fewest, most), fewest > most
	parts = make([]string, count)
	chosen := choose(points, count, room, cut)
	for i := range parts {
		parts[i] = text[chosen[i].next:chosen[i+1].end]
		if count > 1 {
			parts[i] = fmt.Sprintf("%d/%d %s", i+1, count, parts[i])
		}
	}
	if cut {
		parts[count-1] += cutMark
	}
	return parts, text[chosen[count].next:]
}

// survey lists the breaks, and counts the parts that the text needs when each
// is filled to the brim. It stops once that is more than most.
func survey(scan *breakScanner, start breakPoint, room, most int) (points []breakPoint, fewest int) {
	points = append(make([]breakPoint, 0, min(len(scan.text), room*most)+2), start)
	fewest = 1
	for last, begin := start, start.next; last.end < len(scan.text) && fewest <= most; {
		point := scan.advance()
		if point.end-begin > room {
			fewest, begin = fewest+1, last.next
		}
		points, last = append(points, point), point
	}
	return points, fewest
}

// route is the best way to end a given part at a given break.
type route struct {
	point, loss int
	previous    *route
}

// choose picks the start and the ends of count parts. A text that fits gets
// the mildest breaks. One that is cut also weighs them against the bytes that
// they leave for later.
func choose(points []breakPoint, count, room int, cut bool) []breakPoint {
	// Cubed, one bad break outweighs any number of fair ones.
	loss := func(harm int) int { return harm * harm * harm }
	if cut {
		reweighWords(points, room-len(cutMark))
		loss = func(harm int) int { return harm * room / 100 }
	}
	routes := []route{{}}
	for part := 1; part <= count; part++ {
		if cut && part == count {
			routes = extend(routes, points, room-len(cutMark), loss)
		} else {
			routes = extend(routes, points, room, loss)
		}
	}
	best := &routes[len(routes)-1]
	for i := len(routes) - 1; cut && i >= 0; i-- {
		if routes[i].loss-points[routes[i].point].end < best.loss-points[best.point].end {
			best = &routes[i]
		}
	}
	chosen := make([]breakPoint, count+1)
	for i := count; best != nil; i, best = i-1, best.previous {
		chosen[i] = points[best.point]
	}
	return chosen
}

// reweighWords rules out breaking a word or URL that fits a part, and makes
// little of breaking one that does not, lest parts go out empty to put that off.
func reweighWords(points []breakPoint, room int) {
	begin := 0
	for end := 1; end < len(points); end++ {
		if points[end].harm >= insideWord && end < len(points)-1 {
			continue
		}
		fits := points[end].end-points[begin].next <= room
		for i := begin + 1; i < end; i++ {
			if fits {
				points[i].harm *= 100
			} else {
				points[i].harm /= 3
			}
		}
		begin = end
	}
}

// extend adds a part to routes, which end at consecutive breaks, and gives the
// best route to each break that it can reach. Of equals, earlier parts are fuller.
func extend(routes []route, points []breakPoint, room int, loss func(harm int) int) []route {
	longer := make([]route, 0, len(routes)+room)
	// The routes within reach that no later one equals, best first.
	var reach []*route
	for i, at := 0, routes[0].point+1; at < len(points); i, at = i+1, at+1 {
		if i < len(routes) {
			for len(reach) > 0 && routes[i].loss <= reach[len(reach)-1].loss {
				reach = reach[:len(reach)-1]
			}
			reach = append(reach, &routes[i])
		}
		for len(reach) > 0 && points[at].end-points[reach[0].point].next > room {
			reach = reach[1:]
		}
		if len(reach) == 0 {
			break
		}
		longer = append(longer, route{at, reach[0].loss + loss(points[at].harm), reach[0]})
	}
	return longer
}
