import "downloads";
import "forms";
import "keys";
import { follow } from "views";

follow();
