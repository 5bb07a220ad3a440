// An adapter between nyro-conformance and a converter in Go. Put your library behind convert and convertStream.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
)

// encoding/json reads and writes each []byte as base64.
type message struct {
	Op, Source, Target, Body string
	Chunks                   [][]byte
}

// The op is "request", "response" or "error".
func convert(op, source, target, body string) (string, error) {
	if source != target {
		return "", errors.ErrUnsupported
	}
	return body, nil
}

// A chunk may end anywhere, even inside a character.
func convertStream(source, target string, chunks [][]byte) ([][]byte, error) {
	if source != target {
		return nil, errors.ErrUnsupported
	}
	return chunks, nil
}

func replyTo(m message) map[string]any {
	reply := map[string]any{}
	var err error
	if m.Op == "stream" {
		reply["chunks"], err = convertStream(m.Source, m.Target, m.Chunks)
	} else {
		reply["body"], err = convert(m.Op, m.Source, m.Target, m.Body)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return map[string]any{"unsupported": true}
	}
	if err != nil {
		return map[string]any{"refused": err.Error()}
	}
	return reply
}

func main() {
	input, output := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var m message
		if err := input.Decode(&m); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		if err := output.Encode(replyTo(m)); err != nil {
			log.Fatal(err)
		}
	}
}
