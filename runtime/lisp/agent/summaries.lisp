;;;; Summaries, at a resolution that falls with age. A file beside the memory caches them.

(%defrecord summary
  summary-start                         ; it covers the messages from START up to END
  summary-end
  summary-level                         ; one of level 2 stands for ten of level 1
  summary-text                          ; NIL for a gap
  summary-check)                        ; tells whether the messages are still the same

(defun checksum (start end)
  (loop with sum = 0
        for i from start below end
        do (setf sum (%mix sum (%hash (%json (stored i) t))))
        finally (return sum)))

;;; The file

(defun read-summaries ()
  (let ((text nil) (after (first-message)))
    (failure-of (setf text (file-text (beside (current file) ".summaries.json"))))
    (loop for entry in (and text (list-field (parse-json text) "summaries"))
          for (start last level text check)
            = (mapcar (lambda (key) (field entry key)) '("first" "last" "level" "text" "check"))
          when (and (every #'integerp (list start last level)) (stringp text)
                    (<= after start last (- (message-count) 2))
                    (eql check (checksum start (1+ last))))
            collect (%make 'summary start (setf after (1+ last)) level text check))))

(defun write-summaries ()
  (flet ((entry (summary)
           `(("first" . ,(summary-start summary)) ("last" . ,(1- (summary-end summary)))
             ("level" . ,(summary-level summary)) ("text" . ,(summary-text summary))
             ("check" . ,(summary-check summary)))))
    (let* ((cache `(("summaries" . ,(map 'vector #'entry (current summaries)))))
           (failure (failure-of (%service :save (beside (current file) ".summaries.json")
                                          (%encode (%json cache t))))))
      (when failure
        (notice "~a" (second failure))))))

;;; What is missing

(defun stretches ()
  "Return the summaries up to the cut, with one that has no text for each gap between them."
  (let ((start (first-message)))
    (flet ((gap (end)
             (and (< (next-step start) end) (list (%make 'summary start end 0 nil nil)))))
      (append (loop for summary in (current summaries)
                    append (gap (summary-start summary))
                    collect summary
                    do (setf start (summary-end summary)))
              (gap (current cut))))))

(defun latest-gap ()
  (find-if-not (lambda (it) (summary-text it)) (stretches) :from-end t))

(defun ten-alike ()
  "Return the oldest ten of more than ten summaries in a row of one level."
  (loop for rest on (current summaries)
        when (and (nthcdr 10 rest)
                  (loop for other in rest repeat 11
                        always (= (summary-level other) (summary-level (first rest)))))
          return (subseq rest 0 10)))

;;; Asking

(defun summarise ()
  "Fill the gaps from the latest back, and then merge summaries, as far as the allowance goes."
  (let ((made (loop while (and (not (setting :pretending)) (or (latest-gap) (ten-alike))
                               (>= (decf (conversation-summaries-left (outermost))) 0))
                    count (if (latest-gap) (summarise-gap (latest-gap)) (merge-ten (ten-alike))))))
    (when (plusp made)
      (%service :trace
                (format nil "[the history is long: made ~d summar~:@p of older messages~:[~;. A ~
                             question makes at most ten such requests, and later ones will ~
                             summarise the rest~]]"
                        made (latest-gap))))))

(defun summarise-gap (gap)
  (let* ((start (summary-start gap))
         (end (summary-end gap))
         (from (min (next-step (reach end start (floor (* *context* 7) 10))) (last-step end))))
    (when (= (reach from start (floor *context* 10)) start) ; a small rest is not worth a request
      (setf from start))
    (ask-for-summary from end 1 (mapcar #'as-transcript (messages-between from end)))))

(defun as-transcript (message)
  (format nil "~a: ~a~{~%It ran: ~a~}"
          (field message "role") (content-text message) (mapcar #'call-text (calls message))))

(defun merge-ten (group)
  (ask-for-summary (summary-start (first group)) (summary-end (first (last group)))
                   (1+ (summary-level (first group)))
                   (mapcar (lambda (it) (summary-text it)) group)))

(defun ask-for-summary (start end level parts)
  "Add a summary of PARTS and return true, or else see that the next try differs or is not made."
  (let* ((task (summary-task start end parts))
         (reply (words-in (post (side-options) (list (message "user" task))))))
    (cond ((stringp reply)
           (add-summary (%make 'summary start end level reply (checksum start end))))
          ((or (ask-for-less reply) (send-less reply (text-tokens task))) nil)
          (t (notice "no summary of messages ~d-~d: ~a" start (1- end) (trouble-words reply))
             (setf (conversation-summaries-left (outermost)) 0)
             nil))))

(defun summary-task (start end parts)
  (let ((room (- *context* 150)) (text (%joined parts %newline)))
    (when (> (tokens text) room)
      (let ((share (- (floor room (length parts)) 10)))
        (setf text (clip-tokens (%joined (mapcar (lambda (part) (clip-tokens part share)) parts)
                                         %newline)
                                room))))
    (format nil "Summarise messages ~d-~d of your conversation in at most ~d words, for your own ~
                 later use. Keep names, numbers, decisions, definitions and open tasks. Reply with ~
                 the summary alone.~%~%~a"
            start (1- end) (max 30 (min 300 (floor *context* 100))) text)))

(defun add-summary (new)
  (setf (current summaries)
        `(,@(remove-if-not (lambda (old) (< (summary-start old) (summary-start new)))
                           (current summaries))
          ,new
          ,@(remove-if (lambda (old) (< (summary-start old) (summary-end new)))
                       (current summaries))))
  (write-summaries)
  t)

;;; Showing them

(defun digest ()
  "Return the messages that stand for all before the cut."
  (and (> (current cut) (first-message))
       (cons (message "user" (digest-content))
             (and (question-p (current cut)) (list (message "assistant" "Noted."))))))

(defun digest-content ()
  "Summaries get a third of the room. A question that the cut runs through is repeated."
  (let* ((stretches (stretches))
         (share (- (floor (view-room) (* 3 (max 1 (length stretches)))) 18))
         (question (and (not (question-p (current cut))) (question-before (current cut))))
         (asked (and question (without-bulk question)))
         (kept (and asked (clip-tokens asked (floor (view-room) 5))))
         (offset (if (current branch-p) 0 (past-length)))
         (lines (loop for it in stretches
                      collect (list (+ offset (summary-start it))
                                    (+ offset (summary-end it) -1)
                                    (clip-tokens (or (summary-text it) "A gap: not summarised.")
                                                 (max share 10))))))
    (when (and (eql question (current question)) (not (equal kept asked)))
      (report-cut-question))
    (content-of (format nil "Earlier messages, summarised. (transcript start end) returns the raw ~
                             messages, and (search-transcript \"text\") finds them.~%~
                             ~a~@[The question that they break off in:~%~a~]"
                        (clip-tokens (format nil "~:{[messages ~d-~d] ~a~%~}" lines)
                                     (floor (view-room) 2))
                        kept)
                (and question (media-to-send question)))))
