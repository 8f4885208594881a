;;;; The conversation as a whole: starting anew, taking back, showing and searching. The transcript
;;;; is numbered through all conversations: first the past ones, in a file of their own, and then
;;;; the one in the memory.

(defun past ()
  (let ((past (%service :recall (side-file ".past.json"))))
    (if (> (length past) 1) past (vector))))

(defvar *past-length* nil)

(defun past-length ()
  (or *past-length* (setf *past-length* (length (past)))))

(defun agent-command ()
  "Do what the command line says, for the commands that are left to Lisp."
  (when (setting :new)
    (%service :trace (serve-new)))
  (case (setting :command)
    (:undo (%service :show (serve-undo)))
    (:think (think (setting :words)))
    (t (run-prompt))))

(defun serve-run (question)
  (%service :run question))

(defun serve-new ()
  (with-lock
    (let ((messages (own-messages)))
      (when (> (length messages) 1)
        (%service :load-skills)         ; which saves any that are only in the transcript
        (%service :remember (concatenate 'vector (past) messages) (side-file ".past.json"))
        (%service :delete (side-file ".summaries.json"))
        (%service :delete (setting :memory))
        (setf *past-length* nil))
      (prune-data)))
  (copy-seq "Started a new conversation."))

(defun serve-undo ()
  (with-lock
    (let* ((messages (own-messages))
           (last (or (position "user" messages :test #'role-p :from-end t)
                     (fail :fatal "there is no question to take back.")))
           (question (svref messages last)))
      (%service :load-skills)
      (%service :remember (subseq messages 0 last) (setting :memory))
      (when (and (data-start question) (not (field question "data")))
        (%service :delete (side-file ".input.txt")))
      (prune-data)
      (%join "Took back: " (one-line (own-words question) 200)))))

(defun serve-forget ()
  (setf *past-length* nil)
  (%service :forget))

(defun serve-history (&optional (messages (own-messages)))
  (let ((text (with-output-to-string (out)
                (loop for message across messages do (print-message message out)))))
    (copy-seq (if (equal text "") "There is no conversation yet." (string-trim %newline text)))))

(defun print-message (message out)
  (let ((text (%trim-blanks (content-text message))))
    (cond ((role-p "system" message))
          ((role-p "tool" message) (format out "    => ~a~%" (one-line text 90)))
          ((role-p "assistant" message)
           (format out "~:[~a~%~;~*~]~{  ⤷ ~a~%~}" (equal text "") text
                   (mapcar (lambda (call) (one-line (call-text call) 90)) (calls message))))
          (t (format out "~%~@[[~a]~%~]~{> ~a~%~}~@[  with ~{~a~^, ~}~%~]" (field message "date")
                     (%lines (%trim-blanks (own-words message)))
                     (mapcar (lambda (it) (field it "name")) (list-field message "data")))))))

;;; For TRANSCRIPT and SEARCH-TRANSCRIPT

(defun messages-of (branch)
  (if branch
      (%service :recall (existing-branch branch))
      (concatenate 'vector (past) (own-messages))))

(defun serve-transcript (start end branch)
  (let ((messages (messages-of branch)))
    (unless (< -1 start (length messages))
      (error "There is no message ~d: there are ~d, numbered from 0." start (length messages)))
    (%json (map 'vector (lambda (message) (without message "notes" "prefix" "words"))
                (subseq messages start (max start (min (1+ end) (length messages)))))
           nil)))

(defun serve-search (wanted branch)
  (let ((hits (loop for message across (messages-of branch)
                    for i from 0
                    for text = (%joined (cons (content-text message)
                                              (mapcar #'call-text (calls message)))
                                        " ")
                    for found = (search (string-downcase wanted) (string-downcase text))
                    when found
                      collect (vector i (field message "role")
                                      (one-line (subseq text (max 0 (- found 80))) 240)))))
    (%json (coerce (if (nthcdr 50 hits) (append (subseq hits 0 25) (last hits 25)) hits) 'vector)
           nil)))
