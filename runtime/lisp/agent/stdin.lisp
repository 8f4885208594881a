;;;; Stdin as it comes, by bytes or by lines, for the prompt and for --think.

(defvar *unread* "" "Bytes that have come from stdin, and that nothing has taken yet.")
(defvar *unread-start* 0)

(defun unread-p ()
  (< *unread-start* (length *unread*)))

(defun next-byte (seconds)
  "Return a byte of stdin as a character, or :END, or NIL if none comes in SECONDS."
  (let ((failure (and (not (unread-p))
                      (failure-of (setf *unread* (%service :input (round (* 1000 seconds)))
                                        *unread-start* 0)))))
    (cond ((unread-p) (char *unread* (1- (incf *unread-start*))))
          ((eq (first failure) :timeout) nil)
          ((eq (first failure) :interrupted) (%throw '%unhandled failure))
          (t :end))))

(defconstant +for-years+ 1000000000 "A wait, in seconds, that only input ends.")

(defun next-line (seconds)
  "Return a line of stdin, or :END, or NIL if none begins in SECONDS."
  (let ((byte (next-byte seconds)))
    (if (characterp byte)
        (loop until (member byte '(:end #\Newline))
              collect byte into bytes
              do (setf byte (next-byte +for-years+))
              finally (return (string-right-trim '(#\Return) (%decode (coerce bytes 'string)))))
        byte)))
