# make house_prices: needs libcsv (Debian: libcsv-dev).

.PHONY: house_prices
house_prices: $(BUILD)/examples/house_prices

$(BUILD)/examples/house_prices: $(call example_objects,house_prices) $(LIBRARY)
	$(LINK_EXAMPLE) -lcsv
