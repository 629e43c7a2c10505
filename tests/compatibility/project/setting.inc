int from_setting() { return SETTING; }
