package main

import "testing"

func TestStemNamesVisibleFilesWithOneExtension(t *testing.T) {
	for path, want := range map[string]stem{
		"out/curve": "out/curve", "curve.json": "curve", "curve.PNG": "curve", "2.5gbe": "2.5gbe",
		"out/": "", ".": "", "": "", "out/.json": "", "-": "",
	} {
		var got stem
		if err := got.Set(path); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v", path, got, err)
		}
	}
}
