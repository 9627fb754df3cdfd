package golden

var sideStories = map[string]func(*recorder){}
