"""The page that `riffle ui` serves, where a person sees and steers their memory."""
